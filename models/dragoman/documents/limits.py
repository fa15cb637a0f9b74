"""What a file may be. Each limit is far above what people bring, and is checked before the work."""

MEGABYTE = 2**20
MAX_FILE_BYTES = 1024 * MEGABYTE  # an archive, with its pictures and films
MAX_UNPACKED_BYTES = 2048 * MEGABYTE  # all of an archive's members
MAX_MEMBERS = 50_000
MAX_TEXT_BYTES = 256 * MEGABYTE  # a text file, or all the members of an archive that are parsed
MAX_TAGS = 10_000_000  # in those members, since a tree takes far more memory than its bytes
MAX_DEPTH = 200  # of elements, objects or lists
MAX_WARNINGS = 10_000  # that a report lists with their places; the rest are counted
# Each entry or cue of a locale or subtitle file takes about 2 kB while it is translated.
MAX_LINES = 1_000_000  # of such a file. Plain text is read in parts, and may have any number
MAX_VALUES = 250_000  # of a JSON, YAML or properties file
