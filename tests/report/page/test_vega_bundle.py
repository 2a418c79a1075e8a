from unittest.mock import Mock

import pytest

from ideatrace.report.page import assembly
from ideatrace.warehouse import user_cache


@pytest.mark.parametrize("kept", [None, 0, -1], ids=["whole", "empty", "cut"])
def test_the_bundle_is_made_again_only_if_the_kept_one_is_damaged(tmp_path, monkeypatch, kept):
    monkeypatch.setattr(user_cache, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(assembly.vl_convert, "javascript_bundle", bundle := Mock(return_value="draw('</script>')"))
    first = assembly._vega.__wrapped__()
    [file] = tmp_path.glob("ideatrace/*")
    file.write_bytes(file.read_bytes()[:kept])
    assert assembly._vega.__wrapped__() == first == r"draw('\x3c/script>')"
    assert bundle.call_count == (1 if kept is None else 2)
