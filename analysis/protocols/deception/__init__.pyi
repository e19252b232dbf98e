from .rows import DeceptionSettings as DeceptionSettings
from .rows import PublishedSettings as PublishedSettings
from .run import Deception as Deception
from .run import DeceptionResult as DeceptionResult
from .run import prepare_deception as prepare_deception
from .run import published_model as published_model
from .run import run_deception as run_deception
