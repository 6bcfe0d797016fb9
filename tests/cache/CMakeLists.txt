ptxkit_add_test(cache SOURCES cache_test.cpp concurrency_test.cpp USES ptxkit_cache)
