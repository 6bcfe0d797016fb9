ptxkit_add_test(measure SOURCES measure_test.cpp USES ptxkit_measure)
