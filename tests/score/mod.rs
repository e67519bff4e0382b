mod faults;
mod reference;
mod scorers;
