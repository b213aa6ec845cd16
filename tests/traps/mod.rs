//! The ways in which tools of this kind fail their users, each with its right result.

mod databases;
mod dbase;
mod files;
mod json;
mod values;
mod workbooks;
