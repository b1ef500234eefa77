"""Collecting ratings in a browser, for a loop of your own that has no run."""

import threading
from concurrent.futures import Future
from itertools import count
from typing import TYPE_CHECKING, Self

from coachbox.runlog.records.ratings import Rating
from coachbox.trainers.evolution.rating.feedback import FeedbackAggregator, FeedbackResult
from coachbox.trainers.evolution.rating.rating_requests import as_feedback
from coachbox.trainers.feedback.browser import require_gradio
from coachbox.trainers.feedback.browser.address import LOOPBACK, check_private
from coachbox.trainers.feedback.browser.backend import PageItem, PageRequest, PageState

if TYPE_CHECKING:
    from coachbox.trainers.feedback.browser.app import PrivateApp


class HumanFeedbackCollector:
    """Puts responses on the rating page, and waits for the rating. Threads may share it."""

    def __init__(
        self,
        aggregator: FeedbackAggregator | None = None,
        server_name: str = LOOPBACK,
        server_port: int | None = None,
    ) -> None:
        require_gradio()
        check_private(server_name)
        self.aggregator = aggregator or FeedbackAggregator()
        self.link: str | None = None
        """The page's address, with its secret, while it is served."""
        self._port = server_port
        self._page: PrivateApp | None = None
        self._starting = threading.Lock()
        self._queue = _QuestionQueue()

    def start(self) -> None:
        """Serve the page and print its link, unless that is done. The first question does it."""
        from coachbox.trainers.feedback.browser.page import rating_page

        with self._starting:
            if self._page is None:
                page = rating_page(self._queue, "Human Feedback")
                _, self.link, _ = page.launch(server_port=self._port, prevent_thread_lock=True)
                self._page = page

    def get_feedback(self, query: str, response: str) -> FeedbackResult:
        """Wait for stars, a thumb or a skip."""
        return self._ask(query, response)

    def get_feedback_preference(
        self, query: str, response_a: str, response_b: str
    ) -> FeedbackResult:
        """Wait for a preference or a skip. The score is that of `response_a`."""
        return self._ask(query, response_a, response_b)

    def close(self) -> None:
        """Stop serving. A thread that still waits gets `concurrent.futures.CancelledError`."""
        with self._starting:
            if self._page:
                self._page.close()
            self._page = self.link = None
            self._queue.cancel()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, query: str, *responses: str) -> FeedbackResult:
        self.start()
        feedback = as_feedback(self._queue.ask(query, responses))
        return FeedbackResult(self.aggregator.weigh(feedback, responses[0])[0], feedback)


class _QuestionQueue:
    """The open questions, oldest first."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[PageItem, Future[Rating]]] = {}
        self._numbers = count()
        self._notices: list[str] = []
        self._receipt = ""
        self._lock = threading.Lock()

    def ask(self, query: str, responses: tuple[str, ...]) -> Rating:
        answer: Future[Rating] = Future()
        with self._lock:
            item = PageItem(ask_id=str(next(self._numbers)), query=query, responses=responses)
            self._open[item.ask_id] = item, answer
        try:
            return answer.result()
        finally:
            with self._lock:
                self._open.pop(item.ask_id, None)

    def cancel(self) -> None:
        with self._lock:
            while self._open:
                self._open.popitem()[1][1].cancel()

    def act(self, request: PageRequest) -> PageState:
        with self._lock:
            if request.action == "rate":
                self._rate(request)
            items = [item for item, _ in self._open.values()]
            if items:
                state = PageState(card=items[0], ready=len(items) - 1, receipt=self._receipt)
            else:
                headline, advice = "Nothing to rate just now.", "The next comes up by itself."
                state = PageState(headline=headline, advice=advice, receipt=self._receipt)
            return state.with_new_notices(self._notices, request)

    def _rate(self, request: PageRequest) -> None:
        item, answer = self._open.get(request.ask_id, (None, None))
        if item and answer and request.rating.suits(len(item.responses)):
            del self._open[item.ask_id]
            answer.set_result(request.rating.model_copy(update={"comment": request.text}))
            self._receipt = f"Sent {request.rating.in_words}"
        else:
            self._receipt = "Not sent"
            why = "That verdict does not fit the item" if item else "That item is rated already"
            self._notices.append(f"Not sent. {why}.")
