//! What a word can mean. The closed classes of English are listed here; the open ones come from the lexicon.

use serde::{Deserialize, Serialize};

pub(crate) type ActionId = usize;
pub(crate) type ThingId = usize;
pub(crate) type QualityId = usize;

/// Every reading of one word or fixed phrase. Its place in the sentence picks one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sense {
    pub function: Option<Function>,
    pub verb: Option<Verb>,
    /// The action whose result this word describes: "shut" for close.
    pub state: Option<ActionId>,
    pub thing: Option<ThingId>,
    pub plural: bool,
    pub quality: Option<QualityId>,
    /// The quality is a manner or a pose, so it belongs to a step and not to a thing.
    pub manner: bool,
    pub relation: Option<Relation>,
    pub side: Option<Side>,
    /// The side is a way to move: "upward".
    pub direction: bool,
    pub count: Option<Count>,
    pub neutral: bool,
    pub region: bool,
    pub scene_tag: bool,
    /// A glossary term.
    pub opaque: bool,
}

impl Sense {
    pub fn is_unknown(&self) -> bool {
        *self == Self { plural: self.plural, ..Self::default() }
    }

    pub fn is_nominal(&self) -> bool {
        self.thing.is_some() || self.neutral || self.region || self.opaque || self.is_unknown()
    }

    pub fn action(&self) -> Option<ActionId> {
        self.verb.map(|verb| verb.action)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Verb {
    pub action: ActionId,
    /// Index of its base form among the lexicon's lemmas.
    pub lemma: usize,
    pub base: bool,
    pub gerund: bool,
    pub participle: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Relation {
    In,
    On,
    Under,
    Above,
    Over,
    Near,
    Between,
    Front,
    Behind,
    To,
    Toward,
    At,
    From,
    Out,
    Off,
    Away,
    Against,
    Around,
    Along,
    Through,
    Opposite,
    With,
}

impl Relation {
    pub fn is_source(self) -> bool {
        matches!(self, Self::From | Self::Out | Self::Off)
    }

    /// Whether it says how two things lie, and not only that one goes to the other.
    pub fn is_definite(self) -> bool {
        !self.is_source() && !matches!(self, Self::To | Self::Toward | Self::At | Self::With)
    }

    pub fn is_support(self) -> bool {
        matches!(self, Self::In | Self::On)
    }

    pub fn side(self) -> Option<Side> {
        match self {
            Self::Front => Some(Side::Front),
            Self::Behind => Some(Side::Back),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    Left,
    Right,
    Front,
    Back,
    Top,
    Bottom,
    Middle,
    Clockwise,
    Counterclockwise,
}

impl Side {
    pub fn opposite(self) -> Option<Self> {
        use Side::*;
        let pairs = [(Left, Right), (Front, Back), (Top, Bottom), (Clockwise, Counterclockwise)];
        pairs.into_iter().find_map(|(a, b)| if self == a { Some(b) } else { (self == b).then_some(a) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Count {
    Exactly(f32),
    Times(u8),
    Both,
    All,
    Half,
    Most,
    Some,
}

impl Count {
    pub fn number(self) -> Option<f32> {
        match self {
            Self::Exactly(number) => Some(number),
            Self::Times(times) => Some(times.into()),
            Self::Both => Some(2.0),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    The,
    A,
    Its,
    Other,
    It,
    Them,
    One,
    /// "something": stands for a thing without naming it.
    Vague,
    There,
    You,
    Possessive,
    Of,
    And,
    Or,
    Comma,
    Stop,
    Then,
    First,
    After,
    Before,
    While,
    /// Frees the order: "in any order".
    Unordered,
    If,
    So,
    That,
    Where,
    Be,
    Modal,
    /// Says that something is somewhere, and no more: "lying".
    Posture,
    /// Puts its object in or on its subject: "contain".
    Contain,
    Use,
    /// Carries a sentence without being a step: "make sure".
    Light,
    Not,
    Without,
    /// Rules out what follows: "instead of".
    Except,
    Only,
    /// Goes with a verb without changing it much: "together", "apart".
    Particle,
    Filler,
}

pub(crate) const FUNCTION_WORDS: &[(Function, &str)] = &[
    (Function::The, "the, this, these, those, said, the same"),
    (Function::A, "a, an, any"),
    (Function::Its, "its, their, your, my, our, his, her, whose"),
    (Function::Other, "other, another, remaining, others, else, different"),
    (Function::It, "it, itself"),
    (Function::Them, "them, they, themselves, each other, one another"),
    (Function::One, "one, ones"),
    (Function::Vague, "something, anything, somewhere, anywhere, someplace, elsewhere, whatever"),
    (Function::There, "there, here"),
    (Function::You, "you, i, we, me, us, yourself"),
    (Function::Possessive, "'s"),
    (Function::Of, "of, belonging to, that belongs to"),
    (Function::And, "and, but, as well as, along with, together with, plus, &, in addition to, besides, whereas, yet"),
    (Function::Or, "or, /, nor"),
    (
        Function::Then,
        "then, afterwards, afterward, after that, after which, after this, subsequently, finally, lastly, last, later, \
         followed by, thereafter, following that, once that is done, once done, when that is done, after doing so, \
         secondly, only then, last of all, with that done, after both are done, once both are done, after that is done, \
         when both are done, after all that, after all of that, once that's done, when that's done, \
         once that is all done, when that is all done, once all that is done, when all that is done, once all of that is done, \
         once these are done, once those are done, once they are done, when these are done, when those are done",
    ),
    (
        Function::First,
        "first, firstly, beforehand, before that, first of all, initially, to begin with, to start with, start by, begin by, before anything else, before doing so, before this, earlier, before doing that, before doing anything else",
    ),
    (Function::After, "after, once, having, as soon as, only after, when, following, only once, only when"),
    (Function::Before, "before, prior to, ahead of time, by the time"),
    (Function::While, "while, whilst, as, until, till, unless, because, since, meanwhile"),
    (
        Function::Unordered,
        "in any order, in either order, in whichever order, at the same time, simultaneously, in no particular order, in whatever order, in any order you like, in whichever order you like",
    ),
    (Function::If, "if, whether, whenever, otherwise, either"),
    (
        Function::So,
        "so that, so, such that, in order to, so as to, in such a way that, thereby, as a result of, thanks to",
    ),
    (Function::That, "that, which, whichever, who"),
    (Function::Where, "where, wherever"),
    (
        Function::Be,
        "be, is, are, was, were, been, being, am, 're, 'm, end up, ends up, ended up, ending up, wind up, winds up, become, becomes, remain, remains, stay, stays, goes, belong, belongs, come to rest, comes to rest, wound up",
    ),
    (
        Function::Modal,
        "should, must, shall, will, would, could, may, might, ought to, needs to, need to, has to, have to, is to, are to, supposed to, meant to, 'll, 'd, needs, is required to, are required to, is expected to",
    ),
    (
        Function::Posture,
        "lying, lies, lie, sitting, sits, sit, resting, rests, standing, stands, located, situated, found, laying, starts out, start out, starts, started, begins, began, currently, originally, facing, faces, face, pointing, points, pointed, oriented, made of, made from, made out of, colored, coloured, labeled, labelled, marked, shaped, sized",
    ),
    (
        Function::Contain,
        "contain, contains, containing, holds, holding, receive, receives, received, house, houses, housing, support, supports, supporting, bear, bears, carries",
    ),
    (Function::Use, "use, uses, utilize, employ, make use of"),
    (
        Function::Light,
        "make sure, making sure, make certain, ensure, ensures, ensuring, see to it, see that, be sure, be sure to, want, wants, wanted, need, like, require, \
         expect, wish, have, has, had, 've, do, does, did, doing, done, keep, keeps, keeping, kept, leave, leaves, leaving, let, lets, letting, allow, \
         allowing, try, trying, attempt, remember, gets, find, finding, locate, locating, identify, finish, finished, finishes, \
         finishing, start, begin, complete, completed, achieve, achieved, perform, go ahead, come, comes, arrive, arrives, arrived, take care, taking care, \
         be careful, being careful, don't forget, do not forget, mind, think, cause, causing, succeed, succeeds, finish by, end by, end with, ends, see, \
         requires, involves, consists of, means, counts as, look, looks",
    ),
    (
        Function::Not,
        "not, n't, never, no, none, nothing, neither, no longer, non, avoid, avoiding, refrain from, cannot",
    ),
    (Function::Without, "without, with no"),
    (
        Function::Except,
        "instead of, rather than, except, except for, other than, excluding, but not, aside from, apart from, save for, with the exception of, all but, skip, ignore, ignoring, skipping",
    ),
    (Function::Only, "only, just, solely, exclusively, alone, nothing but, nothing else, and no other, and no others"),
    (
        Function::Particle,
        "together, apart, away, aside, again, end to end, side by side, in place, into place, still, untouched, undisturbed, unmoved, straight, neatly, evenly, in a row, in a line, one by one, one at a time, back and forth",
    ),
    (
        Function::Filler,
        "please, kindly, now, also, too, as well, simply, directly, exactly, precisely, immediately, already, eventually, ultimately, very, really, \
         properly, successfully, what, how, for, as for, for me, in the end, at the end, by the end, at the finish, when you are done, when you're done, \
         when you finish, when you are finished, when you have finished, when you're finished, once you are done, once you're done, once you finish, \
         once you are finished, once you have finished, by the time you finish, by the time you are done, by the time you're done, how far, how much, you are done when, you're done when, you are finished when, you are done once, when done, when finished, upon completion, on completion, is complete when, \
         is done when, is finished when, is complete once, is done once, not only, regarding, when it comes to, with regard to, namely, about, approximately, \
         likewise, respectively, final, desired, end state, end result, the goal is, your goal is, goal is, goal state, instead, own, thanks, thank you, ok, okay, \
         possibly, anymore, any more, per, than, total, in total, whole, entire, specifically, and all, success, two things, the following, at last, \
         what you need to do is, what you have to do is, what you should do is, what you must do is, all you need to do is, all you have to do is, \
         the next thing to do is to, the end result should be that, the desired outcome is that",
    ),
];

pub(crate) const COUNT_WORDS: &[(Count, &str)] = &[
    (Count::Exactly(1.0), "one, single, a single, lone"),
    (Count::Exactly(2.0), "two, a couple of, couple of"),
    (Count::Exactly(3.0), "three, trio of"),
    (Count::Exactly(4.0), "four"),
    (Count::Exactly(5.0), "five"),
    (Count::Exactly(6.0), "six, half a dozen"),
    (Count::Exactly(7.0), "seven"),
    (Count::Exactly(8.0), "eight"),
    (Count::Exactly(9.0), "nine"),
    (Count::Exactly(10.0), "ten"),
    (Count::Exactly(11.0), "eleven"),
    (Count::Exactly(12.0), "twelve, dozen"),
    (Count::Exactly(15.0), "fifteen"),
    (Count::Exactly(20.0), "twenty"),
    (Count::Exactly(30.0), "thirty"),
    (Count::Exactly(45.0), "forty-five"),
    (Count::Exactly(50.0), "fifty"),
    (Count::Exactly(60.0), "sixty"),
    (Count::Exactly(90.0), "ninety, quarter turn, quarter of a turn, quarter rotation, right angle"),
    (Count::Exactly(100.0), "hundred, one hundred"),
    (Count::Exactly(180.0), "half turn, half a turn, half rotation, halfway around"),
    (Count::Exactly(360.0), "full turn, full rotation, full circle, complete turn, one full turn, complete rotation"),
    (Count::Times(1), "one time, a single time"),
    (Count::Times(2), "twice, two times, double"),
    (Count::Times(3), "thrice, three times"),
    (Count::Times(4), "four times"),
    (Count::Times(5), "five times"),
    (Count::Both, "both"),
    (Count::All, "all, every, each, everything, every one, each one, every single, every last"),
    (Count::Half, "half, one half"),
    (Count::Most, "most, nearly all, almost all"),
    (Count::Some, "some, several, a few, few, many, multiple"),
];

/// Units of measure, each with its spellings.
pub(crate) const UNITS: &[&str] = &[
    "centimeter | centimetre, cm",
    "millimeter | millimetre, mm",
    "meter | metre",
    "inch",
    "milliliter | millilitre, ml",
    "liter | litre",
    "gram",
    "minute",
];
