"""The public names that other packages define. lazy_loader follows only relative imports."""

from coachbox.configs.plugins import late as late
from coachbox.configs.schemas.envs.base import EnvConfig as EnvConfig
from coachbox.configs.schemas.envs.builtin import *  # noqa: F403  A new one needs no line here.
from coachbox.configs.schemas.envs.duel import Duel as Duel
from coachbox.configs.schemas.envs.external import EnvLibrary as EnvLibrary
from coachbox.configs.schemas.envs.external import ExternalEnv as ExternalEnv
from coachbox.configs.schemas.envs.ygopro import YGOPro as YGOPro
from coachbox.runlog.records.scene import Circle as Circle
from coachbox.runlog.records.scene import Clip as Clip
from coachbox.runlog.records.scene import Rectangle as Rectangle
from coachbox.runlog.records.scene import Scene as Scene
