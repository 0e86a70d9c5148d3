"""Pictures and video in and out, resampling and drawing."""
