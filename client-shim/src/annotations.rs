//! A class file's `RuntimeVisibleAnnotations` attribute.

/// Deeper nesting than this is taken for malformed.
const MAX_NESTING: u32 = 32;

struct Reader<'a>(&'a [u8]);

/// The pool indices of the types of the annotations. The VM does not verify them, so this stops at a fault.
pub fn types(attribute: &[u8]) -> Vec<u32> {
    let mut reader = Reader(attribute);
    (0..reader.short().unwrap_or(0)).map_while(|_| reader.annotation(0)).collect()
}

impl Reader<'_> {
    fn short(&mut self) -> Option<u32> {
        let bytes = self.0.split_off(..2)?;
        Some(u16::from_be_bytes([bytes[0], bytes[1]]).into())
    }

    fn annotation(&mut self, nesting: u32) -> Option<u32> {
        let annotation_type = self.short()?;
        for _ in 0..self.short()? {
            self.short()?;
            self.skip_value(nesting + 1)?;
        }
        Some(annotation_type)
    }

    fn skip_value(&mut self, nesting: u32) -> Option<()> {
        match self.0.split_off_first().filter(|_| nesting <= MAX_NESTING)? {
            b'e' => self.short().and(self.short()).map(drop),
            b'@' => self.annotation(nesting).map(drop),
            b'[' => (0..self.short()?).try_for_each(|_| self.skip_value(nesting + 1)),
            _ => self.short().map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_annotations_are_skipped_and_a_cut_one_is_dropped() {
        let nested = [0, 7, 0, 1, 0, 1, b'[', 0, 2, b'e', 0, 1, 0, 1, b'@', 0, 8, 0, 1, 0, 1, b'I', 0, 1];
        let attribute = [&[0, 2], &nested[..], &[0, 9, 0, 0]].concat();
        assert_eq!(types(&attribute), [7, 9]);
        assert_eq!(types(&attribute[..attribute.len() - 1]), [7]);
    }
}
