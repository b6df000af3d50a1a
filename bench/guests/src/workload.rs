//! What runs both in the guest and natively.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Fixed;

pub const ROWS: u32 = 100_000;
const GRID_WIDTH: u32 = 400;

fn scrambled(row: u32, column: u32) -> u32 {
    let bits = (u64::from(row) << 8 | u64::from(column)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((bits ^ bits >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32
}

/// Numbers from 0 to 100.
pub fn input(column: u32) -> Vec<Fixed> {
    (0..ROWS).map(|row| Fixed::from_raw((scrambled(row, column) % 10_000_000).into())).collect()
}

pub fn combine(a: &[Fixed], b: &[Fixed], c: &[Fixed], out: &mut [Fixed]) {
    for (out, ((&a, &b), &c)) in out.iter_mut().zip(a.iter().zip(b).zip(c)) {
        *out = a * b + c;
    }
}

/// A node's neighbors on a map of squares whose edges meet.
pub fn in_grid(node: u32) -> [u32; 4] {
    [ROWS - GRID_WIDTH, ROWS - 1, 1, GRID_WIDTH].map(|step| (node + step) % ROWS)
}

pub fn at_random(node: u32) -> [u32; 4] {
    [10, 11, 12, 13].map(|column| scrambled(node, column) % ROWS)
}

/// Dijkstra's search: the least sum of tolls on the way from the first node to each.
pub fn search<N: Iterator<Item = u32>>(tolls: &[Fixed], neighbors: impl Fn(usize) -> N) -> Vec<Fixed> {
    let mut least = vec![Fixed::MAX; tolls.len()];
    least[0] = Fixed::ZERO;
    let mut open = BinaryHeap::from([Reverse((Fixed::ZERO, 0))]);
    while let Some(Reverse((distance, node))) = open.pop() {
        if distance > least[node as usize] {
            continue;
        }
        for next in neighbors(node as usize) {
            let through = distance + tolls[next as usize];
            if through < least[next as usize] {
                least[next as usize] = through;
                open.push(Reverse((through, next)));
            }
        }
    }
    least
}
