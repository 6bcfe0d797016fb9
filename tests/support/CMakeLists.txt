ptxkit_add_test(support SOURCES files_test.cpp overflow_test.cpp values_test.cpp
                USES ptxkit_support)
