//! The systems that timings.rs times.

mod features;
mod workload;

bsm_guest::bindings!();

use features::*;
use game::*;
use workload::{ROWS, at_random, combine, in_grid, input, search};

fn world_generation() {
    let cells = Cell::create_many(ROWS);
    cells.set_a(&input(0));
    cells.set_b(&input(1));
    cells.set_c(&input(2));
    Node::create_many(ROWS).set_toll(&input(0));
}

fn do_nothing() {}

fn call_host() {
    for _ in 0..ROWS {
        bsm_guest::now();
    }
}

fn read_cells_singly() {
    for cell in Cell::all().iter() {
        cell.a();
    }
}

fn combine_cells() {
    let mut out = Vec::new();
    for cells in Cell::all().chunks() {
        out.resize(cells.len(), Fixed::ZERO);
        combine(&cells.a(), &cells.b(), &cells.c(), &mut out);
        cells.set_out(&out);
    }
}

fn join_as_grid() {
    join(in_grid);
}

fn join_at_random() {
    join(at_random);
}

fn join(neighbors: fn(u32) -> [u32; 4]) {
    let nodes = Node::all();
    nodes.clear_neighbor();
    for side in 0..4 {
        nodes.add_neighbor(&(0..ROWS).map(|node| Node::from_slot(neighbors(node)[side])).collect::<Vec<_>>());
    }
}

fn search_nodes() {
    let nodes = Node::all();
    let neighbors = nodes.neighbor();
    nodes.set_distance(&search(&nodes.toll(), |node| neighbors[node].iter().map(|next| next.slot())));
}
