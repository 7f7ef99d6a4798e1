cmake_minimum_required(VERSION 3.16)
project(myport LANGUAGES C)

find_package(slicefuzz REQUIRED)
add_library(myport MODULE port.c)
target_link_libraries(myport PRIVATE slicefuzz::port)
