ptxkit_add_room(measure SOURCES statistics.cpp USES support)
target_link_libraries(ptxkit_measure PUBLIC $<TARGET_NAME_IF_EXISTS:ptxkit_runtime>)
