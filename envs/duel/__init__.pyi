from .aec import env as env
from .rules.engine import Engine as Engine
from .rules.options import Decision as Decision
from .rules.options import Kind as Kind
from .rules.options import Option as Option
from .rules.options import Place as Place
from .rules.options import Zone as Zone
from .rules.options import label as label
