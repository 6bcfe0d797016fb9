cmake_minimum_required(VERSION 3.25)
project(ptxkit_c_example LANGUAGES C)

find_package(ptxkit REQUIRED)
add_executable(softplus softplus.c)
target_link_libraries(softplus PRIVATE ptxkit::ptxkit m)
