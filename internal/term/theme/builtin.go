package theme

// inherit stands for the terminal's own colour in the palette.
const inherit = -1

type swatch struct {
	role        Role
	dark, light int32
}

func palette() []swatch {
	return []swatch{
		{Accent, 0xe3b341, 0x8f5f00},
		{Border, 0x4a4e57, 0xb9b5ab},
		{BorderAccent, 0xe3b341, 0x8f5f00},
		{BorderMuted, 0x363940, 0xd6d2c8},
		{Success, 0x7cc98f, 0x1f7a3a},
		{Error, 0xf2857d, 0xb3261e},
		{Warning, 0xe8a15c, 0xa8500a},
		{Muted, 0x9b9da3, 0x62605a},
		{Dim, 0x74777f, 0x85827a},
		{Text, inherit, inherit},
		{ThinkingText, 0x9b9da3, 0x62605a},
		{SelectedBg, 0x32353d, 0xe4e0d5},
		{ScrollbarTrack, 0x2b2d33, 0xe9e6de},
		{ScrollbarThumb, 0x74777f, 0x85827a},
		{SearchMatchBg, 0x5c4a17, 0xf5dd92},
		{SearchMatchText, 0xf5efdf, 0x26241f},
		{UserMessageBg, 0x26282e, 0xf0ede5},
		{UserMessageText, inherit, inherit},
		{CustomMessageBg, 0x2a2734, 0xefeaf7},
		{CustomMessageText, inherit, inherit},
		{CustomMessageLabel, 0xc0a6f0, 0x6f42c1},
		{ToolPendingBg, 0x24262b, 0xf1efea},
		{ToolSuccessBg, 0x202a24, 0xe8f3ea},
		{ToolErrorBg, 0x322425, 0xfae9e7},
		{ToolTitle, inherit, inherit},
		{ToolOutput, 0x9b9da3, 0x62605a},
		{MarkdownHeading, 0xe3b341, 0x8f5f00},
		{MarkdownLink, 0x7db8f0, 0x0b5cad},
		{MarkdownLinkURL, 0x74777f, 0x85827a},
		{MarkdownCode, 0x74c7c0, 0x0c6f6a},
		{MarkdownCodeBlock, inherit, inherit},
		{MarkdownCodeBlockBorder, 0x4a4e57, 0xb9b5ab},
		{MarkdownQuote, 0x9b9da3, 0x62605a},
		{MarkdownQuoteBorder, 0x4a4e57, 0xb9b5ab},
		{MarkdownRule, 0x4a4e57, 0xb9b5ab},
		{MarkdownListBullet, 0xe3b341, 0x8f5f00},
		{ToolDiffAdded, 0x7cc98f, 0x1f7a3a},
		{ToolDiffRemoved, 0xf2857d, 0xb3261e},
		{ToolDiffContext, 0x9b9da3, 0x62605a},
		{SyntaxComment, 0x80838b, 0x7a776f},
		{SyntaxKeyword, 0xc0a6f0, 0x6f42c1},
		{SyntaxFunction, 0x7db8f0, 0x0b5cad},
		{SyntaxVariable, inherit, inherit},
		{SyntaxString, 0x9ccc84, 0x3d7317},
		{SyntaxNumber, 0xe8a15c, 0xa8500a},
		{SyntaxType, 0x74c7c0, 0x0c6f6a},
		{SyntaxOperator, 0x9b9da3, 0x62605a},
		{SyntaxPunctuation, 0x9b9da3, 0x62605a},
		{ThinkingOff, 0x4a4e57, 0xb9b5ab},
		{ThinkingMinimal, 0x5c6a7a, 0x97a3b1},
		{ThinkingLow, 0x5a7fa3, 0x6590ba},
		{ThinkingMedium, 0x5f9c98, 0x4b9a94},
		{ThinkingHigh, 0xb3933f, 0xb08a28},
		{ThinkingXHigh, 0xcf8447, 0xc4702a},
		{ThinkingMax, 0xd96a63, 0xc44b43},
		{BashMode, 0x7cc98f, 0x1f7a3a},
	}
}

// Builtin returns Archimedes' own dark or light theme.
func Builtin(dark bool) *Theme {
	t := &Theme{Name: "light", Background: RGB{0xff, 0xff, 0xff}, Colors: map[Role]Color{}}
	text := RGB{0x26, 0x24, 0x1f}
	if dark {
		t.Name = "dark"
		t.Dark = true
		t.Background = RGB{0x16, 0x17, 0x1a}
		text = RGB{0xde, 0xdc, 0xd6}
	}
	for _, s := range palette() {
		hex := s.light
		if dark {
			hex = s.dark
		}
		t.Colors[s.role] = Color{RGB: text}
		if hex != inherit {
			t.Colors[s.role] = RGB{uint8(hex >> 16), uint8(hex >> 8), uint8(hex)}.Color()
		}
	}
	return t
}
