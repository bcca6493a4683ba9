package wait

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

// longSleep is the seconds from which a sleep is a wait.
const longSleep = 2

func (a *agent) guard(_ context.Context, call tool.Call) error {
	var args bashArguments
	if call.Name != "bash" {
		return nil
	}
	err := jsonx.Unmarshal(call.Args, &args)
	if err != nil || args.Background || !sleepsLong(args.Command) || !a.host.Offers(waitTool) {
		return err
	}
	return errors.New("not run: the user cannot interrupt a sleep. Call wait, and run the rest after it; " +
		"or set background, and be told when the command ends")
}

func sleepsLong(line string) bool {
	isLong := func(command *script.Command) bool {
		return command.Program == "sleep" && command.Step && seconds(command.Args) >= longSleep
	}
	return strings.Contains(line, "sleep") && slices.ContainsFunc(script.Read(line).Commands, isLong)
}

// seconds adds up sleep's arguments. One that is not known until it runs counts for nothing.
func seconds(args []script.Word) (total float64) {
	for _, arg := range args {
		digits := strings.TrimRight(arg.Text, "smhd")
		unit := map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[arg.Text[len(digits):]]
		number, _ := strconv.ParseFloat(digits, 64)
		total += number * unit
	}
	return total
}
