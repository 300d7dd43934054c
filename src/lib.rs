#![allow(dead_code, unused_imports)]
mod analysis;
mod ir;
mod syntax;
mod prove;
mod rules;
mod cost; mod saturate;
mod search;
mod optimize;
