from .datasets.examples import Example as Example
from .datasets.loading import load_dataset as load_dataset
from .datasets.splits import Splits as Splits
from .datasets.splits import load_splits as load_splits
from .metrics.create import create_metric as create_metric
from .metrics.scores import UnscorableError as UnscorableError
from .reexports import MetricConfig as MetricConfig
from .reexports import TaskSettings as TaskSettings
