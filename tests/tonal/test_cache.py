import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from keenear.training.tonal.cache import ArrayCache

ARRAYS = {
    "samples": np.arange(-3, 3, dtype=np.int16),
    "transposed": np.arange(6, dtype=np.float16).reshape(2, 3).T,
    "strided": np.arange(12, dtype=np.float32).reshape(4, 3)[::2, 1:],
    "empty": np.zeros((0, 2), np.float32),
}


@pytest.mark.parametrize("array", ARRAYS.values(), ids=ARRAYS)
def test_an_array_comes_back_as_it_was_put(tmp_path, array):
    cache = ArrayCache(tmp_path)
    cache.put("kind", "key", array)
    found = cache.get("kind", "key", pytest.fail)
    np.testing.assert_array_equal(found, array, strict=True)
    assert found.flags.writeable  # Or torch would warn.


def test_a_file_cut_anywhere_is_computed_again(tmp_path):
    cache = ArrayCache(tmp_path)
    cache.put("kind", "key", np.arange(4))
    [path] = (path for path in tmp_path.rglob("*") if path.is_file())
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        assert cache.get("kind", "key", lambda: np.arange(4)).tolist() == [0, 1, 2, 3]
        assert path.read_bytes() == whole


def test_a_read_may_begin_in_the_middle_of_another(tmp_path):
    cache = ArrayCache(tmp_path)
    cache.put("kind", "key", np.arange(3))
    found = []

    def read(*_):
        found.append(cache.get("kind", "key", pytest.fail).tolist())

    # The collector runs inside C code, which is how a second thread gets in there.
    thresholds = gc.get_threshold()
    gc.callbacks.append(read)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        for _ in range(20):
            read()
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(read)
    assert len(found) > 20
    assert found == [[0, 1, 2]] * len(found)


def test_threads_may_write_one_key_at_once(tmp_path):
    """As they do when a manifest lists a recording twice."""
    cache, array = ArrayCache(tmp_path), np.arange(10_000)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: cache.put("kind", "key", array), range(100)))
    np.testing.assert_array_equal(cache.get("kind", "key", pytest.fail), array)
