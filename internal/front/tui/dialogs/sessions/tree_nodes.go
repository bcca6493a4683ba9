package sessions

import (
	"cmp"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/protocol"
)

// kind is what the filters tell entries apart by.
type kind int

const (
	// bookkeeping is an entry that says nothing, such as a change of model or an answer of tool calls alone.
	bookkeeping kind = iota
	prompt
	answer
	failure
	toolResult
	aside
)

// node is an entry in the tree.
type node struct {
	*session.Node
	parent   *node
	children []*node
	kind     kind
	// who is a word for the entry's source, and text what it says.
	who, text string
	// active nodes lead to the leaf.
	active, folded bool

	// layOut sets the rest, for the nodes that the filter shows.
	shownChildren []*node
	// depth counts the forks above the node. Bit n of rails says that the nth nearest has a branch further down.
	depth int
	rails uint64
	// startsBranch is set on a child of a fork.
	startsBranch bool
}

// tree has the roots as children of a node that is never shown.
type tree struct {
	top, leaf *node
}

func newTree(whole protocol.Tree) tree {
	t := tree{top: &node{}}
	calls := map[string]jsonx.Value{}
	var grow func(parent *node, children []*session.Node)
	grow = func(parent *node, children []*session.Node) {
		for _, child := range children {
			n := &node{Node: child, parent: parent}
			n.read(calls)
			parent.children = append(parent.children, n)
			if whole.LeafID != nil && child.Entry.ID == *whole.LeafID {
				t.leaf = n
			}
			grow(n, child.Children)
		}
	}
	grow(t.top, whole.Tree)
	for n := t.leaf; n != nil; n = n.parent {
		n.active = true
	}
	return t
}

// read puts an entry into words. It notes the arguments of calls, by which their results are named.
func (n *node) read(calls map[string]jsonx.Value) {
	e := n.Entry
	m := e.AsMessage()
	if m == nil {
		n.who = strings.ReplaceAll(string(e.Kind), "_", " ")
		n.text = cmp.Or(e.ModelID, string(e.ThinkingLevel), e.Name, e.Label, e.CustomType)
		return
	}
	n.kind, n.who, n.text = aside, string(m.Role), m.Content.Text()
	switch m.Role {
	case llm.RoleUser:
		n.kind, n.who, n.text = prompt, "you", cmp.Or(n.text, "(an image)")
	case llm.RoleAssistant:
		n.readAnswer(m, calls)
	case llm.RoleToolResult:
		n.kind, n.who, n.text = toolResult, m.ToolName, subjectOf(calls[m.ToolCallID])
	case llm.RoleBashExecution:
		n.who, n.text = "shell", m.Command
	case llm.RoleCustom:
		n.who = m.CustomType
	case llm.RoleCompactionSummary:
		n.who, n.text = "compacted", term.Count(m.TokensBefore)+" tokens: "+m.Summary
	case llm.RoleBranchSummary:
		n.who, n.text = "summary", m.Summary
	default:
		n.kind = bookkeeping
	}
}

func (n *node) readAnswer(m *llm.Message, calls map[string]jsonx.Value) {
	var called []string
	for _, call := range m.Content.Of(llm.BlockToolCall) {
		calls[call.ID], called = call.Arguments, append(called, call.Name)
	}
	n.kind, n.who = answer, "model"
	switch {
	case strings.TrimSpace(n.text) != "":
	case m.Failed():
		n.kind, n.text = failure, cmp.Or(m.ErrorMessage, string(m.StopReason))
	default:
		n.kind, n.text = bookkeeping, cmp.Or(strings.Join(called, ", "), "(no text)")
	}
}

func subjectOf(arguments jsonx.Value) string {
	var args struct {
		Command string `json:"command"`
		Pattern string `json:"pattern"`
		Path    string `json:"path"`
		Query   string `json:"query"`
		Task    string `json:"task"`
	}
	_ = jsonx.Unmarshal(arguments, &args) // another tool's may have other types, and then name nothing
	return cmp.Or(args.Command, args.Pattern, args.Path, args.Query, args.Task)
}

func (n *node) passes(filter config.TreeFilter) bool {
	switch filter {
	case "all":
		return true
	case "user-only":
		return n.kind == prompt
	case "labeled-only":
		return n.Label != ""
	case "no-tools":
		return n.kind != bookkeeping && n.kind != toolResult
	}
	return n.kind != bookkeeping || n.Label != ""
}

// shownAs returns the node, or else its nearest ancestor that the filter shows, or nil.
func (n *node) shownAs(filter config.TreeFilter) *node {
	for ; n != nil && n.Node != nil; n = n.parent {
		if n.passes(filter) {
			return n
		}
	}
	return nil
}

// layOut returns the rows, oldest branch first. Only a fork indents, so a conversation without one is a flat list.
func (t tree) layOut(filter config.TreeFilter) (rows []*node) {
	var link func(n, above *node)
	link = func(n, above *node) {
		for _, child := range n.children {
			child.shownChildren = child.shownChildren[:0]
			if child.passes(filter) {
				above.shownChildren = append(above.shownChildren, child)
				link(child, child)
			} else {
				link(child, above)
			}
		}
	}
	t.top.shownChildren = nil
	link(t.top, t.top)

	var place func(n *node)
	place = func(n *node) {
		forks := len(n.shownChildren) > 1
		for i, child := range n.shownChildren {
			child.depth, child.rails, child.startsBranch = n.depth, n.rails, forks
			if forks {
				child.depth, child.rails = n.depth+1, n.rails<<1|uint64(min(len(n.shownChildren)-1-i, 1))
			}
			rows = append(rows, child)
			if !child.folded {
				place(child)
			}
		}
	}
	place(t.top)
	return rows
}

// guides draws the node's place among the forks from the first to before the last.
func (n *node) guides(first, last int) string {
	var out strings.Builder
	for fork := first; fork < min(last, n.depth); fork++ {
		nearness := n.depth - 1 - fork
		signs := [2]string{"  ", "│ "}
		if nearness == 0 && n.startsBranch {
			signs = [2]string{"└ ", "├ "}
		}
		out.WriteString(signs[n.rails>>nearness&1])
	}
	return out.String()
}
