"""Other tools' logs become sets and runs. One module per format; nothing in a log is executed."""

from kit.importers.draft import Options
from kit.importers.importing import Imported, import_logs

__all__ = ["Imported", "Options", "import_logs"]
