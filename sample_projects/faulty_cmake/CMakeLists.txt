cmake_minimum_required(VERSION 2.8.12)
project(greet C)

add_executable(greet main.c)
