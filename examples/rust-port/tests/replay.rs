// SPDX-License-Identifier: MIT
//! Needs slicefuzz on the PATH, but no image.

#[test]
fn agrees_with_the_recorded_corpus() {
    slicefuzz::replay!(rust_port).run();
}
