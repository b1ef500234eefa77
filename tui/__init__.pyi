from .app import CoachboxApp as CoachboxApp
from .services import Services as Services
