"""Every layout, as its authors describe it. Pictures are 200x100, and videos have three frames.

Each holds one drone, at BOX, in its second picture or frame.
"""

BOX = [80, 30, 120, 70]
ROW = "0.5 0.5 0.2 0.4"
EMPTY_VOC = "<annotation></annotation>"


def voc(name="UAV"):
    box = "<bndbox><xmin>80</xmin><ymin>30.0</ymin><xmax>120</xmax><ymax>70</ymax></bndbox>"
    size = "<size><width>0</width><height>0</height></size>"
    return f"<annotation>{size}<object><name>{name}</name>{box}</object></annotation>"


def frames(folder, pattern="{:06}.jpg"):
    return {f"{folder}/{pattern.format(number)}": None for number in (1, 2, 3)}


LAYOUTS = {
    "yolo": {
        "data.yaml": "names: {0: bird, 1: Drone}",
        "images/train/a.png": None,
        "images/train/b.png": None,
        "labels/train/b.txt": f"1 {ROW}\n",
    },
    "yolo from Windows, with a polygon": {
        "classes.txt": "\ufeffdrone\r\n",
        "a.png": None,
        "a.txt": "\r\n",
        "b.PNG": None,
        "b.txt": "\ufeff0.0\t0.4\t0.3\t0.6\t0.5\t0.5\t0.7\r\n\r\n",
    },
    "Roboflow YOLO": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnames: ['drone']",
        "README.roboflow.txt": "words",
        "train/images/a_jpg.rf.1f.jpg": None,
        "train/labels/a_jpg.rf.1f.txt": "",
        "valid/images/b_jpg.rf.2e.jpg": None,
        "valid/labels/b_jpg.rf.2e.txt": f"0 {ROW}",
    },
    "Roboflow COCO": {
        "valid/a.jpg": None,
        "valid/b.jpg": None,
        "valid/_annotations.coco.json": {
            "categories": [
                {"id": 0, "name": "things", "supercategory": "none"},
                {"id": 1, "name": "drone", "supercategory": "things"},
            ],
            "images": [{"id": 0, "file_name": "a.jpg"}, {"id": 1, "file_name": "b.jpg"}],
            "annotations": [{"id": 0, "image_id": 1, "category_id": 1, "bbox": [80, 30, 40, 40]}],
        },
    },
    "LabelMe": {
        "a.jpg": None,
        "a.json": {"shapes": []},
        "b.jpg": None,
        "b.json": {
            "shapes": [{"label": "uav", "shape_type": "rectangle", "points": [[120, 70], [80, 30]]}]
        },
    },
    "Det-Fly": {
        **frames("JPEGImages/010", "010{:04}.jpg"),
        "Annotations/010/0100001.xml": EMPTY_VOC,
        "Annotations/010/0100002.xml": voc(),
        "Annotations/010/0100009.xml": voc(),
    },
    "UAVfly": {
        **frames("JPEGImages", "DJI_0004_{:06}.jpg"),
        "Annotations/DJI_0004_000002.txt": f"0 {ROW}",
    },
    "DUT detection": {
        "train/train/img/1.jpg": None,
        "train/train/xml/1.xml": EMPTY_VOC,
        "val/val/img/1.jpg": None,
        "val/val/xml/1.xml": voc(),
    },
    "DUT tracking": {
        **frames("Anti-UAV-Tracking-V0/video01", "{:05}.jpg"),
        "Anti-UAV-Tracking-V0/video01/video01_gt_first.txt": "1 1 5 5",
        "Anti-UAV-Tracking-V0GT/video01_gt.txt": "-100 -100 -100 -100\n80 30 40 40\n0 0 0 0\n",
    },
    "Anti-UAV RGBT": {
        "test/s1/visible.mp4": None,
        "test/s1/visible.json": {"exist": [0, 1, 0], "gt_rect": [[], [80, 30, 40, 40], None]},
        "label_new/test.json": {"s1": ["TC"]},
    },
    "Anti-UAV410": {
        **frames("val/s1"),
        "val/s1/IR_label.json": {
            "exist": [0, 1, 1],
            "gt_rect": [[1, 1, 5, 5], [80, 30, 40, 40], [0, 0, 0, 0]],
        },
    },
    "Drone-vs-Bird": {"videos/v.mp4": None, "annotations/v.txt": "0 0\n1 1 80 30 40 40 drone\n2 0"},
    "NPS": {
        "Videos/Clip_1.mov": None,
        "Data/Video_1_gt.txt": "time_layer: 1 detections:\n"
        "time_layer: 2 detections: (30, 80, 70, 120),\n",
    },
    "NPS, labelled anew": {"Videos/Clip_1.mov": None, "labels/Clip_001.txt": "1,1,80,30,120,70\n"},
    "ARD-MAV": {
        "videos/phantom09.mp4": None,
        "Annotations/phantom09/phantom09_0001.xml": EMPTY_VOC,
        "Annotations/phantom09/phantom09_0002.xml": voc("Drone"),
    },
    "MOTChallenge": {
        **frames("seq/img1"),
        "seq/gt/gt.txt": "2,7,81,31,40,40,1,1,1.0\n",
        "seq/det/det.txt": "2,-1,1,1,4,4,0.5,-1,-1,-1\n",
    },
    "clips from a German spreadsheet": {
        "v.mp4": None,
        "v.csv": "Label;Frame;X;Y;W;H\ndrone;1;80;30;40;40",
    },
    "clips": {
        "val/v.mp4": None,
        "val/v.csv": "frame,label,x,y,w,h\r\n1,drone,80,30,40,40\r\n,,,,,\r\n",
    },
}
