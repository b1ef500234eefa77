"""Refusing what somebody else's run, checkpoint or record would do, until the user trusts it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from coachbox.configs import RunConfig
from coachbox.configs.trust import describe_needs, is_code, needs_of, trust_content, untrusted
from coachbox.runlog.errors import RunError
from coachbox.runlog.storage.checkpoints import list_checkpoints
from coachbox.runlog.storage.directory import RunDirectory, users_path
from coachbox.runlog.storage.lock import refuse_links


def require_trust(
    needs: Sequence[str], holder: str, verb: str = "resume", *, trust: bool = False
) -> None:
    """Refuse the needs that this user has not trusted, unless `trust` grants them now."""
    if trust:
        trust_content(needs)
    if unknown := untrusted(needs):
        what = "it as it is now" if any(map(is_code, unknown)) else "it"
        raise RunError(
            f"{holder} would {describe_needs(unknown)}. If you trust {what}, {verb} with --trust."
        )


def require_trust_to_train(run: RunDirectory, config: RunConfig, *, trust: bool = False) -> None:
    """Refuse to train a run while it needs anything that this user has not trusted.

    Its model server needs no trust if it would be sent only data that came with the run.
    """
    refuse_links(run)
    links = [f">{target}" for target in _links_out_of(run)]
    sends_more = trust or links or _takes_users_data(run, config)
    needs = [*(needs_of(config) if sends_more else config.needs_trust), *links]
    for key in ("policy_path", "experiments_dir"):
        # The run says where a relative path starts.
        setting = getattr(config, key, None)
        path = users_path(setting, run)
        if setting and path and path != Path(setting).expanduser().absolute():
            needs[needs.index(f">{setting}")] = f">{path}"
    require_trust(needs, run.name, trust=trust)


def _takes_users_data(run: RunDirectory, config: RunConfig) -> bool:
    def has(*keys: str) -> bool:
        return any(getattr(config, key, None) for key in keys)

    return (
        has("is_rated", "prompts_dir", "policy_path")
        or any(map(is_code, config.needs_trust))
        or (has("dataset") and not run.data.exists())
        or (has("init_from") and not list_checkpoints(run.checkpoints))
    )


def _links_out_of(run: RunDirectory) -> Iterator[Path]:
    home = os.path.realpath(run.path)
    for folder, folders, files in os.walk(home):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files))):
            if not (target := Path(os.path.realpath(link))).is_relative_to(home):
                yield target
