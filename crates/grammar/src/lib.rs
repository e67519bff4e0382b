//! Instructions to task graphs and back. This first version fixes the interface and abstains on everything.
use rewardsmith_core::Counterfactual;
use serde::{Deserialize, Serialize};
use std::fmt;
#[derive(Clone, Debug)]
pub struct Grammar;
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub text: String,
    pub after: Vec<usize>,
}
#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub steps: Vec<Step>,
}
impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|s| writeln!(f, "{}", s.text))
    }
}
#[derive(Clone, Debug, Deserialize)]
pub struct SuppliedGraph {
    pub steps: Vec<SuppliedStep>,
}
#[derive(Clone, Debug, Deserialize)]
pub struct SuppliedStep {
    pub text: String,
    pub after: Vec<usize>,
}
#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    Same,
    Different(Difference),
    Unsure(String),
}
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub fault: &'static str,
    pub detail: String,
}
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.fault, self.detail)
    }
}
#[derive(Clone, Debug)]
pub struct Mutant {
    pub kind: &'static str,
    pub fault: &'static str,
    pub text: String,
}
#[derive(Clone, Debug)]
pub struct Orders {
    pub steps: Vec<String>,
    pub count: u128,
    pub valid: Vec<Order>,
    pub broken: Vec<Order>,
}
#[derive(Clone, Debug)]
pub struct Order {
    pub steps: Vec<usize>,
    pub text: String,
}
#[derive(Clone, Debug, Default)]
pub struct Scene;
impl Grammar {
    pub fn new(_: &[(String, String)], _: &[String]) -> rewardsmith_core::Result<Self> {
        Ok(Self)
    }
    pub fn fingerprint(&self) -> String {
        String::new()
    }
    pub fn parse(&self, _: &str) -> Result<Task, String> {
        Err("not read".into())
    }
    pub fn supply(&mut self, _: &str, _: &SuppliedGraph) -> Result<(), String> {
        Err("not read".into())
    }
    pub fn compare(&self, _: &str, _: &str) -> Comparison {
        Comparison::Unsure("not read".into())
    }
    pub fn wrong_kind(&self, _: &str, _: &str, _: &str) -> Option<String> {
        None
    }
    pub fn disfluent(&self, _: &str, _: &str) -> Option<String> {
        None
    }
    pub fn template(&self, _: &str, candidate: &str) -> String {
        candidate.into()
    }
    pub fn paraphrases(&self, _: &str, _: &str, _: u64) -> Vec<String> {
        Vec::new()
    }
    pub fn mutants(&self, _: &str, _: u64) -> Vec<Mutant> {
        Vec::new()
    }
    pub fn orders(&self, _: &str, _: usize, _: u64) -> Result<Orders, String> {
        Err("not read".into())
    }
    pub fn scene<'a>(&self, _: impl IntoIterator<Item = &'a str>) -> Scene {
        Scene
    }
    pub fn counterfactuals(&self, _: &str, _: &Scene, _: u64) -> Vec<Counterfactual> {
        Vec::new()
    }
    pub fn contradicts(&self, _: &str, _: &str) -> Option<Difference> {
        None
    }
}
