"""From the bytes of a file or a pipe to raw records: lines, tables and JSON documents."""
