//! The messages and the service of Spark Connect and Delta Connect.
//!
//! They are generated from `descriptors.bin`, which `update_descriptors.py` takes from the Python packages of Apache
//! Spark and Delta Lake. NOTICE credits both.

mod codec;
mod depth;

pub use codec::decode;
pub use depth::MOST_LEVELS;

#[allow(clippy::all, deprecated)]
pub mod spark {
    pub mod connect {
        include!(concat!(env!("OUT_DIR"), "/spark.connect.rs"));
    }
}

#[allow(clippy::all)]
pub mod delta {
    pub mod connect {
        include!(concat!(env!("OUT_DIR"), "/delta.connect.rs"));
    }
}
