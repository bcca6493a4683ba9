package completions

import (
	"cmp"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

type callDelta struct {
	Index    *int     `json:"index"`
	ID       string   `json:"id"`
	Function function `json:"function"`
	callExtras
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// callExtras hold the signature that Gemini wants back with a call, as Google and LiteLLM send it.
type callExtras struct {
	Extra    jsonx.Value `json:"extra_content,omitzero"`
	Specific jsonx.Value `json:"provider_specific_fields,omitzero"`
}

// signature returns the extras in the form in which a call's block keeps them, or "".
func (e callExtras) signature() string {
	if e.Extra.Kind() != '{' {
		e.Extra = nil
	}
	if e.Specific.Kind() != '{' {
		e.Specific = nil
	}
	if e.Extra == nil && e.Specific == nil {
		return ""
	}
	return string(jsonx.MustMarshal(e))
}

// extrasOf returns none for a call whose signature is of another kind.
func extrasOf(call llm.Block) (extras callExtras) {
	if call.ThoughtSignature != "" {
		_ = jsonx.Unmarshal([]byte(call.ThoughtSignature), &extras)
	}
	return extras
}

// calls sorts deltas into calls. Servers leave out indexes or give every call the same one, and they leave out,
// repeat or change ids.
type calls struct {
	byIndex map[int]*call
	byID    map[string]*call
	last    *call
}

type call struct {
	*wire.Part
	// sentID and sentName are the first that the server gave, which the block may not have.
	sentID, sentName string
}

func (cs *calls) add(reply *wire.Reply, d callDelta) {
	if d.ID == "null" { // Mistral's word for none.
		d.ID = ""
	}
	if cs.last == nil {
		cs.byIndex, cs.byID = map[int]*call{}, map[string]*call{}
	}
	c := cmp.Or(cs.byID[d.ID], cs.last)
	if d.Index != nil {
		c = cs.byIndex[*d.Index]
	}
	if c == nil && d.Function == (function{}) && d.ID == "" {
		return // A placeholder, which some servers put in every delta.
	}
	if c == nil || c.isFollowedBy(d) {
		c = &call{Part: reply.Open(llm.Block{Type: llm.BlockToolCall})}
	}
	cs.last = c
	if d.Index != nil {
		cs.byIndex[*d.Index] = c
	}
	if c.sentID == "" && d.ID != "" {
		c.sentID, cs.byID[d.ID] = d.ID, c
		reply.Count(d.ID)
	}
	if c.sentName == "" {
		c.ID, c.Name, c.sentName = c.sentID, d.Function.Name, d.Function.Name
		reply.Count(c.Name)
	}
	if signature := d.signature(); signature != "" {
		c.ThoughtSignature = signature
		reply.Count(signature)
	}
	c.Add(d.Function.Arguments)
}

// isFollowedBy reports whether a delta that points to this call in fact begins the next.
func (c *call) isFollowedBy(d callDelta) bool {
	name, args := d.Function.Name, d.Function.Arguments
	otherID, opens := d.ID != "" && d.ID != c.sentID, strings.HasPrefix(args, "{")
	switch {
	case name == "" || c.sentName == "":
		return false
	case name != c.sentName && (otherID || d.Index == nil):
		return true
	case !opens && (!otherID || args != ""):
		return false
	case d.Index == nil && otherID:
		return true
	default:
		soFar := strings.TrimSpace(c.SoFar())
		return strings.HasSuffix(soFar, "}") && jsonx.Repair(soFar).IsValid(jsonx.Options)
	}
}
