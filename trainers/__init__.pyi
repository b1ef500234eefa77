from .export import export_run as export_run
from .reexports import late as late
from .registry import ExportedFile as ExportedFile
from .registry import Trainer as Trainer
from .registry import TrainerSpec as TrainerSpec
