from .load import load_data as load_data
from .panel import Panel as Panel
