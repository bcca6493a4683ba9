package completions

import (
	"cmp"
	"strings"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/llm/wire"
)

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
}

// arguments are JSON text in a string, or, from some servers, the object itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if jsonx.Value(data).Kind() == '{' {
		*a = arguments(data)
		return nil
	}
	return jsonx.Unmarshal(data, (*string)(a))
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
	// sentID is the first id that the server gave, which the block may not have.
	sentID string
}

func (cs *calls) add(reply *wire.Reply, d callDelta) {
	if cs.last == nil {
		cs.byIndex, cs.byID = map[int]*call{}, map[string]*call{}
	}
	c := cmp.Or(cs.byID[d.ID], cs.last)
	if d.Index != nil {
		c = cs.byIndex[*d.Index]
	}
	if c == nil || c.isFollowedBy(d) {
		c = &call{Part: reply.Open(llm.Block{Type: llm.BlockToolCall})}
	}
	if cs.last = c; d.Index != nil {
		cs.byIndex[*d.Index] = c
	}
	if c.sentID == "" && d.ID != "" {
		c.sentID, cs.byID[d.ID] = d.ID, c
		reply.Count(d.ID)
	}
	if c.Name == "" {
		c.ID, c.Name = c.sentID, d.Function.Name
		reply.Count(c.Name)
	}
	c.Add(string(d.Function.Arguments))
}

// isFollowedBy reports whether a delta that points to this call in fact begins the next.
func (c *call) isFollowedBy(d callDelta) bool {
	name, args := d.Function.Name, string(d.Function.Arguments)
	otherID, opens := d.ID != "" && d.ID != c.sentID, strings.HasPrefix(args, "{")
	switch {
	case name == "" || c.Name == "":
		return false
	case name != c.Name && (otherID || d.Index == nil):
		return true
	case !opens && (!otherID || args != ""):
		return false
	case d.Index == nil && otherID:
		return true
	default:
		soFar := strings.TrimSpace(c.SoFar())
		return strings.HasSuffix(soFar, "}") && jsonx.Value(soFar).IsValid(jsonx.Options)
	}
}
