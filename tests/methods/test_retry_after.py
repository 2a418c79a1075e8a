import pytest

from ideatrace.methods.retry_after import retry_after


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, 0),
        ({"retry-after": " 1.5 "}, 1.5),
        ({"retry-after-ms": "250"}, 0.25),
        ({"retry-after": "1", "retry-after-ms": "1200"}, 1.2),
        ({"retry-after": "Mon, 01 Jan 2001 00:01:30 GMT", "date": "Mon, 01 Jan 2001 00:00:00 GMT"}, 90),
        *(({"retry-after": given}, 0) for given in ("soon", "-5", "nan", "Mon, 01 Jan 2001 00:00:00 GMT")),
    ],
)
def test_a_wait_is_read_in_every_form(headers, seconds):
    assert retry_after(headers) == seconds
