"""The eviction policy of a worker's model cache."""

from weka_ca.bridge.model_cache import ModelCache


def get_cached_keys(cache, candidate_keys):
    return "".join(key for key in candidate_keys if cache.get_model(key) is not None)


def test_cache_keeps_recent_fits_and_recently_used_models():
    cache = ModelCache(max_bytes=100, max_models=3)
    for key in "abc":
        cache.add_loaded_model(key, object(), byte_count=30)
    for key in "xyz":
        cache.add_fitted_model(key, object())
    cache.get_model("a")
    cache.add_loaded_model("d", object(), byte_count=1)
    assert get_cached_keys(cache, "abcdxyz") == "acdyz"


def test_oversized_model_evicts_all_other_loaded_models():
    cache = ModelCache(max_bytes=100)
    for key, byte_count in {"a": 30, "b": 1, "c": 500}.items():
        cache.add_loaded_model(key, object(), byte_count)
    assert get_cached_keys(cache, "abc") == "c"
