ptxkit_add_test(measure SOURCES measure_test.cpp timing_test.cpp
                USES ptxkit_measure NEEDS fake-driver-13000)
