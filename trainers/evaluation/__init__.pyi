from .comparison.request import compare_policies as compare_policies
from .episodes import play_episodes as play_episodes
from .examples import score_examples as score_examples
from .monitor import Monitor as Monitor
from .verdicts import verdict as verdict
