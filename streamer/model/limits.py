"""The limits on input, all far above any real post."""

LARGEST_RECORD = 4 << 20  # characters, or bytes on a topic
LONGEST_TEXT = 65_000  # characters; the index numbers a post's words in 16 bits
LONGEST_ID = 1_000  # and author
LONGEST_URL = 4_000
MOST_FIELDS, LONGEST_FIELD_NAME = 1_000, 200  # of one post; a flattened tweet has about 400
BATCH_POSTS = 22_000  # more are quicker, but take a process past 500 MB
BATCH_CHARACTERS = 3 << 20  # of text, which is what analysis needs memory for
BATCH_BYTES = 8 << 20  # of raw records
LARGEST_JSON_TABLE = 128 << 20  # characters; a table saved by columns has to be held whole
LARGEST_WORKBOOK, MOST_CELLS = 1 << 30, 20_000_000  # unpacked bytes, and cells of one sheet, which is held whole too
MOST_MEMBERS, MOST_UNPACKED, LARGEST_UNPACKING = 100_000, 1 << 30, 200  # of a zip: past this size, times its own size
