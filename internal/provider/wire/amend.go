package wire

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// maxAmendments bounds the refusals that one request is sent again after. Providers name one fault at a time.
const maxAmendments = 6

// lesson is what refusals have shown of a model that the catalogue lacks, or describes wrongly.
type lesson struct {
	// model is a corrected copy, which like any model never changes.
	model *llm.Model
	// omitted are optional fields that its server does not know.
	omitted []string
}

// amended is a request with what has been learned of its model.
type amended struct {
	lesson
	original  *llm.Request
	encodings *llm.Encodings
	// sent are the fields of the last attempt.
	sent Object
}

func (c *Client) recall(req *llm.Request) *amended {
	a := &amended{lesson: lesson{model: req.Model}, original: req, encodings: req.Encodings}
	if known, ok := c.lessons.Load(req.Model); ok {
		a.lesson = known.(lesson)
	}
	return a
}

// remember keeps amendments that have led to a reply, so that each refusal is met once in a process.
func (c *Client) remember(model *llm.Model, a *amended) {
	if a.model != model || a.omitted != nil {
		c.lessons.Store(model, a.lesson)
	}
}

func (a *amended) request() *llm.Request {
	req := *a.original
	req.Encodings, req.Messages = a.encodings, a.encodings.WithoutDroppedThinking(req.Messages)
	if a.model != req.Model {
		req.Model, req.Thinking = a.model, a.model.Clamp(level(&req))
	}
	return &req
}

// answer amends the request as a refusal asks, and reports whether that has changed anything.
func (a *amended) answer(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || a.sent == nil || failure.Fault != llm.Rejected && failure.Fault != llm.Overflow ||
		!slices.Contains([]int{0, http.StatusBadRequest, http.StatusUnprocessableEntity}, failure.Status) {
		return false
	}
	words := strings.ToLower(failure.Message)
	for _, remedy := range remedies {
		if remedy.refusal().MatchString(words) && remedy.apply(a, words) {
			if log := a.original.Log; log != nil {
				log.Info("amended", "model", a.model.String(), "remedy", remedy.name)
			}
			return true
		}
	}
	return false
}

// correct replaces the model by a changed copy.
func (a *amended) correct(change func(*llm.Model)) bool {
	model := *a.model
	model.ThinkingLevelMap = map[llm.Level]*string{}
	maps.Copy(model.ThinkingLevelMap, a.model.ThinkingLevelMap)
	change(&model)
	a.model = &model
	return true
}

// setCompat sets members of the model's compat, and reports whether any had another value.
func (a *amended) setCompat(members Object) bool {
	compat := map[string]jsonx.Value{}
	_ = jsonx.Unmarshal(a.model.Compat, &compat) // A model may have none.
	changed := false
	for name, value := range members {
		encoded := jsonx.MustMarshal(value)
		changed = changed || !slices.Equal(compat[name], encoded)
		compat[name] = encoded
	}
	return changed && a.correct(func(m *llm.Model) { m.Compat = jsonx.MustMarshal(compat) })
}
