fn main() {
    // The page is compiled in, and Cargo can't see that by itself.
    println!("cargo::rerun-if-changed=page");
}
