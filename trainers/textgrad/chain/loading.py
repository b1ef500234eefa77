"""From a run's name or a checkpoint file to a chain that answers queries."""

import warnings
from pathlib import Path

from coachbox.llm import Account
from coachbox.runlog.storage.directory import runs_folder
from coachbox.trainers.policies.loading import find_checkpoint
from coachbox.trainers.textgrad.chain.checkpoints import SavedChain, chain_from_checkpoint


def load_chain(
    name_or_path: str | Path,
    runs_dir: Path | str | None = None,
    *,
    account: Account | None = None,
    trust: bool = False,
) -> SavedChain:
    """A run stands for its last whole checkpoint. Close the chain when you are done.

    Without an `account` it keeps to its run's budget. A stranger's code or server needs `trust`.
    """
    checkpoint = find_checkpoint(
        str(name_or_path), runs_folder(runs_dir), warnings.warn, "a checkpoint file"
    )
    return chain_from_checkpoint(checkpoint, account, trust=trust)
