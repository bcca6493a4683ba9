package permission

import (
	"context"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/tool"
)

// rootTool has questions of its own after the gate's.
const rootTool = "sudo_exec"

// recordRoot keeps the verdict on a call of rootTool, now that its questions are answered.
func (g *gate) recordRoot(_ context.Context, call tool.Call, result tool.Result) (tool.Result, error) {
	stored, _ := g.passedOn.LoadAndDelete(call.ID)
	r, waits := stored.(request)
	if !waits {
		return result, nil
	}
	var details struct {
		Authorized bool `json:"authorized"`
	}
	_ = jsonx.Unmarshal(result.Details, &details) // a call without details did not get that far
	if details.Authorized {
		r.why = i18n.New("{why} You then agreed to run it with sudo.", r.why)
	} else {
		r.why = i18n.New("Not run, since sudo lacked your consent or the right password.")
	}
	g.record(r, details.Authorized)
	return result, nil
}
