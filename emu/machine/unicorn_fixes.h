#pragma once

// Set when guest code asks for a float mode that Unicorn does not follow. It names the mode.
extern const char *unicorn_unfaithful_mode;
