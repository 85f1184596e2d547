# A finished task, from the router to the recorder.
string json
