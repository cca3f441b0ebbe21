package model

import "encoding/base64"

// pictureTokens is about the most that a picture of 1,568 pixels a side costs.
const pictureTokens = 3300

const pictureType = "image/jpeg"

// showing puts the prompt's picture, if it has one, before the text of the last message, as each API takes it.
func (q prompt) showing(messages []fields, through api) []fields {
	if q.picture == nil {
		return messages
	}
	user, data := messages[len(messages)-1], base64.StdEncoding.EncodeToString(q.picture)
	var content []any
	switch through {
	case ollamaAPI:
		user["images"] = []string{data}
		return messages
	case messagesAPI:
		content = append(content, fields{"type": "image", "source": fields{"type": "base64", "media_type": pictureType, "data": data}})
	case chatAPI:
		content = append(content, fields{"type": "image_url", "image_url": fields{"url": "data:" + pictureType + ";base64," + data}})
	}
	for _, text := range q.parts() {
		content = append(content, text)
	}
	user["content"] = content
	return messages
}
