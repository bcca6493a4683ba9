package script

import (
	"slices"
	"strings"
)

// Flags is a command's arguments as getopt_long would read them.
type Flags struct {
	Given []Flag
	// Operands include the words that begin with an expansion, which may yet turn out to be flags.
	Operands []Word
}

// Flag is one flag, named with its dashes. A bundle gives one for each letter.
type Flag struct {
	Name  string
	Value Word
}

// ReadFlags finds flags anywhere before "--". valued lists those that take a value, as in "-o --output".
func ReadFlags(args []Word, valued string) Flags { return readFlags(args, valued, false) }

// LeadingFlags stops at the first operand, as do programs that take a command or a subcommand.
func LeadingFlags(args []Word, valued string) Flags { return readFlags(args, valued, true) }

func readFlags(args []Word, valued string, leading bool) (flags Flags) {
	takeValue := strings.Fields(valued)
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg.Text == "--":
			flags.Operands = append(flags.Operands, args...)
			return flags
		case arg.Text == "-" || !strings.HasPrefix(arg.Prefix, "-"):
			flags.Operands = append(flags.Operands, arg)
			if leading {
				flags.Operands = append(flags.Operands, args...)
				return flags
			}
		default:
			if wantsValue := flags.add(arg, takeValue); wantsValue && len(args) > 0 {
				flags.Given[len(flags.Given)-1].Value, args = args[0], args[1:]
			}
		}
	}
	return flags
}

// add reads one word of flags, and reports whether the next word is the value of its last.
func (f *Flags) add(arg Word, takeValue []string) bool {
	if strings.HasPrefix(arg.Prefix, "--") {
		if name, _, attached := strings.Cut(arg.Prefix, "="); attached {
			f.Given = append(f.Given, Flag{name, arg.after(len(name) + 1)})
			return false
		}
		f.Given = append(f.Given, Flag{Name: arg.Text})
		return slices.Contains(takeValue, arg.Text)
	}
	for i := 1; i < len(arg.Prefix); i++ {
		name := "-" + arg.Prefix[i:i+1]
		if slices.Contains(takeValue, name) {
			f.Given = append(f.Given, Flag{name, arg.after(i + 1)})
			return i+1 == len(arg.Text)
		}
		f.Given = append(f.Given, Flag{Name: name})
	}
	if !arg.Known {
		f.Given = append(f.Given, Flag{Name: "-" + arg.Text[len(arg.Prefix):]})
	}
	return false
}

// Has reports whether any of the flags in names, as in "-r -R --recursive", is given. A long one may be cut short.
func (f Flags) Has(names string) bool { return len(f.Values(names)) > 0 }

// Values returns the value of each use of the flags in names.
func (f Flags) Values(names string) (values []Word) {
	for _, flag := range f.Given {
		for name := range strings.FieldsSeq(names) {
			if name == flag.Name || len(flag.Name) > 2 && strings.HasPrefix(name, flag.Name) {
				values = append(values, flag.Value)
				break
			}
		}
	}
	return values
}

// Only reports whether every flag given is in names, and spelled in full.
func (f Flags) Only(names string) bool {
	allowed := strings.Fields(names)
	return !slices.ContainsFunc(f.Given, func(flag Flag) bool { return !slices.Contains(allowed, flag.Name) })
}
