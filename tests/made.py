"""Comments for tests, from the flat fields under which they are stored."""

from reviewdesk.comments.codec import decode_comment, encode_comment


def make_comment(*values, **fields):
    named = zip(("id", "source", "path", "message", "line", "end_line", "side", "code"), values, strict=False)
    return decode_comment(dict(named) | fields)


def altered(comment, **fields):
    return decode_comment(encode_comment(comment) | fields)
