"""What a COLUMN's attributes do to its text, before its type reads it."""

from .extracts import Extract as Extract
from .formats import Formats as Formats
from .json_text import JsonText as JsonText
from .numbers import Digits as Digits
from .numbers import Separators as Separators
from .ofx import OfxMoment as OfxMoment
from .zones import Zone as Zone
