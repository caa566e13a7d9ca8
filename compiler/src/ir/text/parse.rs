//! Reads a graph as the printer writes it.

use crate::code::Resume;
use crate::facts::{ClassId, MethodId, ObjectId};
use crate::ir::*;
use crate::text::*;

/// Values, blocks and states keep their numbers. Constants, and nodes without a result, get new ones after those.
pub fn parse_graph(text: &str) -> Parsed<Graph> {
    let lines: Vec<&str> = text.lines().map(|line| line.split("//").next().unwrap_or_default()).collect();
    let mut parser = Parser { graph: Graph::default(), block: Block::ENTRY };
    parser.make_room(&lines);
    for line in lines {
        let mut input = Reader::new(line);
        if input.is_at_end() {
            continue;
        }
        let in_line = |why| format!("{why}, in: {line}");
        parser.line(&mut input).map_err(in_line)?;
        input.expect_end().map_err(in_line)?;
    }
    Ok(parser.graph)
}

struct Parser {
    graph: Graph,
    block: Block,
}

impl Parser {
    /// A line may use what a later one defines.
    fn make_room(&mut self, lines: &[&str]) {
        for line in lines {
            let mut input = Reader::new(line);
            input.accept("virtual");
            if let Some(value) = input.optional::<Value>() {
                while self.graph.nodes.len() <= value.index() {
                    self.graph.add_node(Block::ENTRY, Op::Phi, Ty::Void, &[]);
                }
            } else if let Some(block) = input.optional::<Block>() {
                while self.graph.blocks.len() <= block.index() {
                    self.graph.add_block();
                }
            }
        }
    }

    fn line(&mut self, input: &mut Reader) -> Parsed<()> {
        if let Some(block) = input.optional() {
            self.start_block(block, input)?;
        } else if let Some(state) = input.optional() {
            self.state(state, input)?;
        } else if input.accept("to") {
            while !input.is_at_end() {
                self.graph[self.block].successors.push((Block::read(input)?, input.token()?));
                input.accept(",");
            }
        } else if input.accept("virtual") {
            self.node(Block::ENTRY, input)?;
        } else if input.accept("constant") {
            let constant = self.operand(input)?;
            input.expect("is")?;
            self.graph[constant].stamp = stamp(self.graph[constant].ty, input)?;
        } else if input.accept("table") {
            self.graph.tables.push(Text::read(input)?);
        } else {
            let value = self.node(self.block, input)?;
            if self.graph[value].op == Op::Phi {
                self.graph[self.block].phis.push(value);
            } else {
                self.graph[self.block].body.push(value);
            }
        }
        Ok(())
    }

    fn start_block(&mut self, block: Block, input: &mut Reader) -> Parsed<()> {
        self.block = block;
        input.expect(":")?;
        if input.accept("from") {
            self.graph[block].predecessors = Vec::<Block>::read(input)?.into();
        }
        self.graph[block].heads_short_loop = input.accept("short");
        Ok(())
    }

    fn node(&mut self, block: Block, input: &mut Reader) -> Parsed<Value> {
        let value = input.optional().unwrap_or_else(|| self.graph.add_node(block, Op::Phi, Ty::Void, &[]));
        let mut ty = Ty::Void;
        let mut known = Stamp::any(ty);
        if input.accept(":") {
            ty = Ty::read(input)?;
            known = stamp(ty, input)?;
            input.expect("=")?;
        }
        let op = Op::read(input)?;
        let mut node = Node { op, ty, args: Args::new(), state: None, block, stamp: known, proven_in: block };
        while !input.is_at_end() {
            if input.accept("@") {
                node.state = Some(StateId::read(input)?);
            } else if input.accept("proven in") {
                node.proven_in = Block::read(input)?;
            } else {
                node.args.push(self.operand(input)?);
            }
        }
        self.graph[value] = node;
        Ok(value)
    }

    fn operand(&mut self, input: &mut Reader) -> Parsed<Value> {
        if let Some(value) = input.optional() {
            return Ok(value);
        }
        if let Some(class) = input.optional::<ClassId>() {
            return Ok(self.graph.intern(Op::Class(class), Ty::Class));
        }
        if let Some(object) = input.optional::<ObjectId>() {
            return Ok(self.graph.intern(Op::Object(object), Ty::Ref));
        }
        if input.accept("&") {
            return Ok(self.graph.intern(Op::Symbol(Text::read(input)?), Ty::Long));
        }
        if input.accept("null") {
            return Ok(self.graph.constant(Ty::Ref, 0));
        }
        if input.accept("bits(") {
            let bits = input.item()?;
            let ty = input.item()?;
            input.expect(")")?;
            return Ok(self.graph.constant(ty, bits));
        }
        let token: String = input.token()?;
        let (ty, bits) = if let Some(digits) = token.strip_suffix('L') {
            (Ty::Long, digits.parse().ok())
        } else if let Some(digits) = token.strip_suffix('F') {
            (Ty::Float, digits.parse().ok().map(|float: f32| float.to_bits().into()))
        } else if let Some(digits) = token.strip_suffix('D') {
            (Ty::Double, digits.parse().ok().map(|double: f64| double.to_bits() as i64))
        } else {
            (Ty::Int, token.parse().ok())
        };
        Ok(self.graph.constant(ty, bits.ok_or_else(|| format!("{token} is no operand"))?))
    }

    fn slots(&mut self, end: &str, input: &mut Reader) -> Parsed<Vec<Option<Value>>> {
        let mut slots = Vec::new();
        while !input.accept(end) {
            slots.push(if input.accept("_") { None } else { Some(self.operand(input)?) });
        }
        Ok(slots)
    }

    fn state(&mut self, id: StateId, input: &mut Reader) -> Parsed<()> {
        input.expect(":")?;
        let method = MethodId::read(input)?;
        input.expect("at")?;
        let bci = input.number()?;
        let resume = Resume::read(input)?;
        input.expect("[")?;
        let locals = self.slots("|", input)?;
        let stack = self.slots("|", input)?;
        let locks = self.slots("]", input)?;
        read_fields!(input, caller, max_stack, handlers, repeats_throw);
        let state = FrameState {
            caller,
            method,
            bci,
            resume,
            locals: locals.len() as u16,
            locks: locks.len() as u16,
            slots: [locals, stack, locks].concat(),
            max_stack,
            handlers,
            repeats_throw,
        };
        // Nothing uses the numbers in between.
        while self.graph.states.len() <= id.index() {
            self.graph.add_state(state.clone());
        }
        self.graph[id] = state;
        Ok(())
    }
}

fn stamp(ty: Ty, input: &mut Reader) -> Parsed<Stamp> {
    let mut stamp = Stamp::any(ty);
    if input.accept("null") {
        stamp = Stamp::NULL;
    } else if input.accept("non-null") {
        stamp = Stamp::NON_NULL;
    } else if let Some(low) = input.optional() {
        input.expect("..")?;
        stamp = Stamp::range(low, input.number()?);
    }
    stamp.class = input.optional();
    stamp.exact = input.accept("exact");
    Ok(stamp)
}
