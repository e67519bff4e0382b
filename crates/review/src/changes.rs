//! Which words differ between two texts.

use rewardsmith_core::text::words;

/// Each text's words, with whether the other lacks them in that order. Case and punctuation are no change.
pub(crate) fn changes<'a>(a: &'a str, b: &'a str) -> [Vec<(&'a str, bool)>; 2] {
    let [mut a, mut b] = [a, b].map(|text| Vec::from_iter(text.split_whitespace().map(|word| (word, true))));
    let [x, y] = [&a, &b].map(|text| Vec::from_iter(text.iter().map(|(word, _)| words(word))));
    // The length of the longest common subsequence of what follows each pair of positions.
    let mut common = vec![vec![0u32; y.len() + 1]; x.len() + 1];
    for i in (0..x.len()).rev() {
        for j in (0..y.len()).rev() {
            common[i][j] = if x[i] == y[j] { common[i + 1][j + 1] + 1 } else { common[i + 1][j].max(common[i][j + 1]) };
        }
    }
    let (mut i, mut j) = (0, 0);
    while i < x.len() && j < y.len() {
        if x[i] == y[j] {
            (a[i].1, b[j].1) = (false, false);
            (i, j) = (i + 1, j + 1);
        } else if common[i + 1][j] >= common[i][j + 1] {
            i += 1;
        } else {
            j += 1;
        }
    }
    [a, b]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swapped_and_replaced_words_are_marked() {
        let marked = |a, b| {
            changes(a, b).map(|text| Vec::from_iter(text.iter().filter(|word| word.1).map(|word| word.0)).join(" "))
        };
        assert_eq!(marked("Put the cup on the tray.", "set the cup on the tray"), ["Put", "set"]);
        assert_eq!(marked("put the cup on the tray", "put the tray on the cup"), ["cup tray", "tray cup"]);
        assert_eq!(marked("", "pour"), ["", "pour"]);
    }
}
